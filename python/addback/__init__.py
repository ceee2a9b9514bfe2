"""addback"""
